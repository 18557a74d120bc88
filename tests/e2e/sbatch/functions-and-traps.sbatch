#!/bin/bash
#SBATCH -C "gpu_12gb|gpu_40gb"
finish() {
    echo "cleaning up"
}
trap finish EXIT
sizes=(1 2
       3)
case ${sizes[2]} in
  3) echo three ;;
  *) echo other ;;
esac
if [ -d data ]
then
    cd data && ls
fi
exit 4
