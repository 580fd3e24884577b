#!/bin/bash
# Prints an archive of what kubeadm and the cluster have written to this node's disk.
set -eu -o pipefail
shopt -s nullglob
# A stopped etcd's files are as consistent as after a power cut.
trap 'pkill -CONT --exact etcd || true' EXIT
pkill -STOP --exact etcd || true
cd /
for family in ip ip6; do ${family}tables-save --table nat | sed -nE '/^[*:]|KUBE-|^COMMIT/p' >run/bootlab/$family.rules; done
# etcd's files are mostly zeros.
for file in var/lib/etcd/member/*/{*.wal,d[b]}; do fallocate --dig-holes "$file" || true; done
# On FUSE, a folder that tar walks itself seems to change under it.
find etc/kubernetes var/lib/etc[d] var/lib/kubelet/{pki,*.yaml,*.env} run/bootlab/*.rules ! -name '*.tmp' -print0 >run/bootlab/saved
tar --create --sparse --no-recursion --null --files-from=run/bootlab/saved
