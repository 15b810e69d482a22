#!/usr/bin/env bash
# Runs an Open MPI job with one rank on each of two hosts, which are network namespaces joined by a virtual cable.
# Nothing outside them is reached or changed. At the end it prints how many bytes the first host sent.
# usage: two_hosts.sh LAUNCHER PROGRAM [ARGUMENT...]
# Exits with 77, and the reason, where the hosts cannot be made.
set -eu
PATH=$PATH:/usr/sbin:/sbin
first=10.0.0.1 second=10.0.0.2

# The launcher calls this script in place of ssh, with a host and a command.
if [ -n "${SECOND_HOST:-}" ]; then
    shift
    exec nsenter --target "$SECOND_HOST" --net --uts sh -c "$*"
fi

namespaces=(unshare --user --map-root-user --net --uts)
if [ -z "${IS_FIRST_HOST:-}" ]; then
    if ! reason=$("${namespaces[@]}" ip link add near type veth peer name far 2>&1); then
        echo "network namespaces cannot be made: $reason" >&2
        exit 77
    fi
    IS_FIRST_HOST=1 exec "${namespaces[@]}" "$0" "$@"
fi

# The second host lasts until this script ends and closes its input.
coproc unshare --net --uts sh -c 'hostname second; echo ready; exec cat'
read -r -u "${COPROC[0]}"
holder=$COPROC_PID
hostname first
ip link add near type veth peer name far netns "$holder"
settings() {
    printf '%s\n' "link set lo up" "address add $1/24 dev $2" "link set $2 up"
}
settings $first near | ip -batch -
settings $second far | nsenter --target "$holder" --net ip -batch -

launcher=$1
shift
status=0
SECOND_HOST=$holder OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp \
    "$launcher" --mca plm_rsh_agent "$(realpath "$0")" --host $first,$second --bind-to none -n 2 "$@" || status=$?
awk '$1 == "near:" { print "bytes on the cable:", $10 }' /proc/net/dev
exit $status
