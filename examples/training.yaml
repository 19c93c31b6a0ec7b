# One tool both trains and predicts, as its "mode" says.
version: 1
default: deny
tools:
  run_model:
    limits:
      - counter: training_jobs
        # Unlike "eq train", this also counts a call with no mode or an unknown one.
        when: [{path: args.mode, op: neq, value: predict}]
        max: 3
        window: day
        scope: owner
        refund_on_error: true
        on_deny: Each person may start three training jobs a day.
      - {counter: model_calls, window: minute, max: 100}
