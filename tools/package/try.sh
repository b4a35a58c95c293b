#!/bin/bash
# Installs the last commit in each of the four ways, each in a fresh Debian root, and runs the revenue example there as
# a user who isn't root. $1 is the folder that `make dist` has filled. It needs root, for debootstrap and mounts.
#
# The two ways that compile get this machine's Go and a copy of its cached kernel.
set -euo pipefail
[[ -n ${TRY_UNSHARED-} ]] || TRY_UNSHARED=1 exec unshare --mount --pid --fork --kill-child --mount-proc "$0" "$@"

module=github.com/intentd/intentd
dist=$(realpath "$1") kernels=${XDG_CACHE_HOME:-$HOME/.cache}/intentd/kernels
scratch=$(mktemp -d --tmpdir=/var/tmp)
base=$scratch/base root=$scratch/root
trap 'umount -R "$root" 2>/dev/null || true; rm -rf --one-file-system "$scratch"' EXIT

debootstrap --variant=minbase --include=ca-certificates,sudo bookworm "$base" >"$scratch/debootstrap.log"
sed -i 'p; s|/debian bookworm |/debian-security bookworm-security |' "$base/etc/apt/sources.list"
# The root must reach the network as this machine does.
cp -L /etc/hosts /etc/resolv.conf "$base/etc"
cp -RL /usr/local/share/ca-certificates "$base/usr/local/share"
grep -hs '^Acquire::' /etc/apt/apt.conf.d/* >"$base/etc/apt/apt.conf.d/network" || true
chroot "$base" sh -ec 'update-ca-certificates; useradd -m user; echo "user ALL=NOPASSWD: ALL" >/etc/sudoers.d/user; apt-get -qq update' >/dev/null
git clone -q --bare . "$base/srv/intentd.git"
cp -R "$dist" "$base/srv/dist"
chroot "$base" chown -R user /srv/intentd.git

# try NAME runs the script on stdin in a root of its own, and then the example in the folder that it has put in $example.
try() {
	echo "== $1"
	mkdir -p "$root" "$scratch/$1"/{upper,work}
	mount -t overlay -o "lowerdir=$base,upperdir=$scratch/$1/upper,workdir=$scratch/$1/work" overlay "$root"
	mount -t proc proc "$root/proc"
	mount --rbind /dev "$root/dev"
	if [[ ${2-} == compiles ]]; then
		mkdir -p "$root/usr/local/go" "$root/home/user/.cache/intentd"
		mount --bind -o ro "$(go env GOROOT)" "$root/usr/local/go"
		cp -R "$kernels" "$root/home/user/.cache/intentd"
		chroot "$root" chown -R user /home/user
	fi
	{
		echo 'cd; install_packages() { sudo DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null; }'
		cat
		echo 'install_packages python3; cp -R "$example" ~/revenue; rm -rf ~/intentd; intentd doctor; ~/revenue/demo.sh | tail -n 3'
	} >"$root/srv/script"
	chroot --userspec=user:user "$root" env -i HOME=/home/user PATH=/usr/local/go/bin:/usr/bin:/bin bash -euo pipefail /srv/script </dev/null
	umount -R "$root"
	rm -rf "${scratch:?}/$1"
}

try deb <<'END'
(cd /srv/dist && sha256sum -c SHA256SUMS)
install_packages /srv/dist/intentd_*.deb
example=/usr/share/doc/intentd/examples/revenue
END

try tarball <<'END'
install_packages qemu-system-x86
tar -xf /srv/dist/intentd-*.tar.gz
PATH=$(echo ~/intentd-*/bin):$PATH example=$(echo ~/intentd-*/share/doc/intentd/examples/revenue)
END

try make-install compiles <<'END'
install_packages git make
git clone -q file:///srv/intentd.git
make -s -C intentd install
PATH=~/.local/bin:$PATH example=~/.local/share/doc/intentd/examples/revenue
END

try go-install compiles <<END
install_packages git qemu-system-x86 $(xargs <kernel/build/packages.txt)
git clone -q file:///srv/intentd.git
git config --global url.file:///srv/intentd.git.insteadOf https://$module
export GOPRIVATE=$module GIT_ALLOW_PROTOCOL=file
go install $module/intentd@latest
PATH=~/go/bin:\$PATH example=~/intentd/examples/revenue
intentd setup
END
echo "Each way of installing ran the example."
