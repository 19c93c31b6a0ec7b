# Amounts are in cents.
version: 1
default: deny
tools:
  "list_*": {}
  create_refund:
    require:
      # Many payment APIs refund in full when there is no amount.
      - conditions: [{path: args.amount, op: gt, value: 0}]
        on_deny: Give the amount to refund, as a number of cents.
    deny_if:
      - conditions: [{path: args.amount, op: gt, value: 10000}]
        on_deny: A person must make refunds of over $100.
    limits:
      - counter: refunded
        increment_from: args.amount
        max: 50000
        window: day
        reset: calendar
        scope: org
        on_deny: Today's $500 for refunds is spent.
