# shellcheck shell=bash
# A host with no scheduler has no partitions, QoS or accounts.

scheduler_limits() {
  :
}
