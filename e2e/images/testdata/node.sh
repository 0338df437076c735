#!/bin/bash
# Runs a cluster of one node in the current folder, with images.tar loaded and one volume to claim.
set -euo pipefail
if [ "$(stat --file-system --format %T /proc/sys/vm/overcommit_memory)" != tmpfs ]; then
  echo "a kubelet would change this machine's settings: run this under containerbed.Shield" >&2
  exit 1
fi
start() { "$@" >"$1.log" 2>&1 & }
await() { until "$@" >/dev/null 2>&1; do sleep 0.5; done; }

mount --bind "$PWD" "$PWD"
mount --make-shared "$PWD"
mount --make-shared /run

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2>/dev/null
start etcd --data-dir /run/etcd
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address "$NODE_IP" \
  --cert-dir certs --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
  --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP
{
  kubectl config set-cluster test --server https://127.0.0.1:6443 --certificate-authority "$PWD/certs/apiserver.crt"
  kubectl config set-credentials admin --token "$token"
  kubectl config set-context test --cluster test --user admin
  kubectl config use-context test
} >/dev/null

mkdir cni
cat >cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "pods", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
END
cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
disabled_plugins = ["io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/sandbox:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni"}
END
start containerd --config containerd.toml
await ctr version
ctr --namespace k8s.io images import images.tar

await kubectl get --raw /readyz
echo "the API server is ready"
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
evictionHard: {nodefs.available: 100Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
oomScoreAdj: $(cat /proc/self/oom_score_adj)
resolvConf: ""
volumePluginDir: $PWD/volume-plugins
END
cat >Corefile <<END
cluster.local {
  bind $NODE_IP
  kubernetes {
    kubeconfig $KUBECONFIG test
  }
}
END
start kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --root-dir "$PWD/kubelet" --hostname-override node \
  --node-ip "$NODE_IP" --node-labels topology.kubernetes.io/zone=plant
start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
  --service-account-private-key-file accounts.key --flex-volume-plugin-dir "$PWD/volume-plugins"
start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
# The size of the connection table is the whole machine's, so it is left alone.
start kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override node --conntrack-max-per-core 0
start coredns -conf Corefile
ip route add 10.96.0.0/24 dev lo src "$NODE_IP"

install --directory --owner 10001 volume
kubectl create --filename - <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: state}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: "$PWD/volume"}}
END
await kubectl wait node/node --for condition=Ready
echo "the node is ready"
wait
