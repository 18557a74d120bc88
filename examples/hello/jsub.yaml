entrypoint:
  - python3 hello.py

job:
  name: hello
  general:
    - nodes=2
    - ntasks-per-node=1
    - time=5
