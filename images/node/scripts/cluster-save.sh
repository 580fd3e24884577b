#!/bin/bash
# Prints an archive of what kubeadm and the cluster have written to this node's disk.
set -eu -o pipefail
shopt -s nullglob
# A stopped etcd's files are as consistent as after a power cut.
trap 'pkill -CONT --exact etcd || true' EXIT
pkill -STOP --exact etcd || true
cd /
for family in ip ip6; do ${family}tables-save --table nat | sed -nE '/^[*:]|KUBE-|^COMMIT/p' >run/bootlab/$family.rules; done
# etcd's files are mostly zeros, which only a copy turns into holes.
copy=$(mktemp --directory --tmpdir=/var)
cp --archive --parents --sparse=always etc/kubernetes var/lib/etc[d] var/lib/kubelet/{pki,*.yaml,*.env} run/bootlab/*.rules "$copy"
(cd "$copy" && tar --create --sparse --exclude='*.tmp' etc/* var/lib/etc[d] var/lib/kubelet/* run/bootlab/*)
rm -r "$copy"
