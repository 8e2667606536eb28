#!/bin/bash
# Builds a node from each repository in $1/cases/*/repo, and saves its /etc/containerd beside that.
# It must be started in private user, mount, network and PID namespaces. The repositories see a
# scratch root, with the host's /usr read-only.
set -eu
work=$1
root=$work/root

if [[ $# == 1 ]]; then
  mkdir "$root"
  mount -t tmpfs root "$root"
  mkdir -p "$root"/{usr,proc,dev/shm,work,stubs}
  mount --bind /usr "$root/usr"
  mount -o remount,bind,ro "$root/usr"
  mount --bind "$work" "$root/work"
  mount -t proc proc "$root/proc"
  for name in bin sbin lib lib64; do ln -s "usr/$name" "$root/$name"; done
  for name in null urandom; do
    touch "$root/dev/$name"
    mount --bind "/dev/$name" "$root/dev/$name"
  done
  ln -s /proc/self/fd "$root/dev/fd"
  ln -s /proc/self/fd/0 "$root/dev/stdin"
  ln -s "$(readlink -f /usr/bin/awk)" "$root/stubs/awk"
  exec chroot "$root" /bin/bash /work/build.sh /work inside
fi

stub() {
  printf '#!/bin/sh\n%s\n' "$2" >"/stubs/$1"
  chmod +x "/stubs/$1"
}
# shellcheck disable=SC2016 # The stubs expand these.
{
  stub containerd '[ "$*" = "config default" ] && cat /work/default.toml'
  stub sudo 'exec env -i PATH="$PATH" "$@"'
  stub systemctl true
  stub apt-get 'case "$* " in "install "*" containerd.io "*) cp /work/package.toml /etc/containerd/config.toml ;; esac'
}
export PATH=/stubs:/usr/bin HOME=/tmp LC_ALL=C.UTF-8
ulimit -f 2048
chmod +x /work/cases/*/repo/setup.sh 2>/dev/null || true

for case in /work/cases/*; do
  cd /
  rm -rf /etc /opt /tmp /repo
  mkdir -p /etc/containerd /opt /tmp "$case/node/etc"
  echo 'root:x:0:0::/tmp:/bin/sh' >/etc/passwd
  cp -r "$case/repo" /repo
  cd /repo
  if [[ -e site.yml ]]; then
    timeout 120 ansible-playbook -c local -i hosts.ini -e ansible_python_interpreter=/usr/bin/python3 site.yml
  else
    timeout 20 ./setup.sh
  fi </dev/null >/dev/null 2>"$case/log" || touch "$case/failed"
  cp -rL /etc/containerd "$case/node/etc" 2>/dev/null || true
done
