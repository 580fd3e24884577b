# A whole cluster: a pod on the worker reaches one on the control plane through cluster DNS and kube-proxy.
title: a pod cannot reach a service on another node
start: cluster
nodes:
  cp: {}
  worker: {}
steps:
  - run: |
      kubectl apply --filename - <<END
      ---
      {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {nodeName: cp, containers: [
        {name: web, image: "$TOOLS_IMAGE", command: [sh, -c, "echo hello from web >index.html; httpd -f"]}]}}
      ---
      {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
      ---
      {apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {nodeName: worker, containers: [
        {name: client, image: "$TOOLS_IMAGE", command: [sh, -c, "for try in \$(seq 40); do timeout 2 wget -qO- web && sleep inf; sleep 1; done; echo gave up"]}]}}
      END
symptom:
  - { node: worker, pod_log: client, contains: gave up }
healthy:
  - { node: worker, pod_log: client, contains: hello from web }
judge_timeout: 3m
expect: { bug: none }
