policy: refunds.yaml
tests:
  - {name: the largest refund, tool: create_refund, arguments: {amount: 10000}, expect: allow}
  - {name: a cent more, tool: create_refund, arguments: {amount: 10001}, expect: deny, says: $100}
  - {name: no amount, tool: create_refund, arguments: {charge: ch_1}, expect: deny, says: amount}
  - {name: an amount as text, tool: create_refund, arguments: {amount: "20000"}, expect: deny}
  - {name: a negative amount, tool: create_refund, arguments: {amount: -1}, expect: deny}
  - {name: other payments, tool: create_payout, expect: default_deny}
  - name: all agents share the day's budget
    calls:
      - {tool: create_refund, arguments: {amount: 10000}, repeat: 5, expect: allow}
      - {tool: create_refund, arguments: {amount: 1}, grant: another, expect: rate_limited}
      - {tool: create_refund, arguments: {amount: 1}, after: 24h, expect: allow}
