#!/bin/bash
# Runs containerd and a kubelet, with one image and no control groups: node.sh ADDRESS
set -euo pipefail

cat >/usr/local/bin/crun-unconfined <<'SCRIPT'
#!/bin/sh
exec crun --cgroup-manager=disabled "$@"
SCRIPT
chmod +x /usr/local/bin/crun-unconfined
containerd --config containerd.toml --log-level warn &

mkdir -p layer/{bin,tmp,www}
cp /bin/busybox layer/bin
chroot layer /bin/busybox --install -s /bin
echo ready >layer/www/index.html
tar -cf layer.tar -C layer .
read -r digest _ < <(sha256sum layer.tar)
cat >image.json <<JSON
{
  "os": "linux", "architecture": "$(dpkg --print-architecture)",
  "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "1000000"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}
}
JSON
echo '[{"RepoTags": ["lab.test/busybox:1"], "Config": "image.json", "Layers": ["layer.tar"]}]' >manifest.json
tar -cf image.tar manifest.json image.json layer.tar
until ctr --namespace k8s.io images import image.tar; do sleep 0.2; done

kubelet --config kubelet.yaml --kubeconfig kubeconfig --root-dir /node/kubelet --node-ip "$1" &
wait -n
