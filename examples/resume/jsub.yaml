# 35 seconds of work, on a job that gets 15 at a time. A real one would have days, and a grace of minutes.
entrypoint: python3 count.py

job:
  name: count
  general: [time=1]
  resume: {times: 5, signal: USR1, grace: 45}
