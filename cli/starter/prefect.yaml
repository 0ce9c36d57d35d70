# `redledger serve` runs these on a local server. For a server of your own: prefect deploy --all
name: redledger

# Runs work in this folder, so the paths below are relative to it. With no `pull`, Prefect would run
# them in a temporary copy and delete their evidence. If the worker has another path, write it here.
build:
  - prefect.deployments.steps.run_shell_script: {id: here, script: pwd, stream_output: false}
pull:
  - prefect.deployments.steps.set_working_directory: {directory: "{{ here.stdout }}"}

deployments:
  - name: $name-nightly
    description: Evaluates every night, and blocks regressions against the last accepted run.
    entrypoint: redledger.flows.deployments.evaluate
    work_pool: {name: redledger}
    schedules:
      - {cron: "0 2 * * *", timezone: UTC}
    parameters:
      file: $file
      store: evidence
      baseline: last-accepted
      finish_crashed: true
      # secret_blocks: {MY_KEY: my-key}   # a variable, and the name of the Secret block with its value
      # dask: tcp://127.0.0.1:8786

  - name: $name-release-gate
    description: Evaluates on demand. Only an accepted release completes.
    entrypoint: redledger.flows.deployments.evaluate
    work_pool: {name: redledger}
    parameters:
      file: $file
      store: evidence
      baseline: last-accepted

  - name: $name-rescore
    description: Scores a stored run again with today's checks and policy. It sends nothing to a target.
    entrypoint: redledger.flows.deployments.rescore
    work_pool: {name: redledger}
    parameters:
      run: latest
      file: $file
      store: evidence
