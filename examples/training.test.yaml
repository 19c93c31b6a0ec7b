policy: training.yaml
tests:
  - name: predictions go on when training is capped
    calls:
      - {tool: run_model, arguments: {mode: train}, repeat: 3, expect: allow}
      - {tool: run_model, arguments: {mode: train}, expect: rate_limited, says: three training jobs}
      - {tool: run_model, arguments: {mode: predict}, repeat: 50, expect: allow}
  - name: an unclear mode counts as training
    calls:
      - {tool: run_model, repeat: 3, expect: allow}
      - {tool: run_model, arguments: {mode: TRAIN}, expect: rate_limited}
  - name: a second agent brings no second allowance
    calls:
      - {tool: run_model, arguments: {mode: train}, owner: ada, grant: laptop, repeat: 3, expect: allow}
      - {tool: run_model, arguments: {mode: train}, owner: ada, grant: ci, expect: rate_limited}
