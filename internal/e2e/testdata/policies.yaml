- name: an exact rule stands alone, and globs add up
  policy:
    version: 1
    default: deny
    tools:
      "get_*": {}
      "*_secret": {action: deny}
      "*_user": {require: [{path: args.id, op: exists, value: true}]}
      "*_key": {action: require_approval}
      "a?[b]": {}
      get_public_secret: {}
  calls:
    - {call: {tool: get_}, want: allowed}
    - {call: {tool: get_secret}, want: denied}
    - {call: {tool: get_public_secret}, want: allowed}
    - {call: {tool: get_user}, want: require_failed}
    - {call: {tool: get_user, arguments: {id: 1}}, want: allowed}
    - {call: {tool: get_key}, want: approval_pending}
    - {call: {tool: axb}, want: default_deny}
    - {call: {tool: "a?[b]"}, want: allowed}
- name: a name in another case gets round nothing
  policy: {version: 1, default: allow, hide: ["admin_*"], tools: {wipe: {action: deny}, "drop_*": {action: deny}, read: {}, READ: {}, admin_ok: {}, löschen: {action: deny}}}
  calls:
    - {call: {tool: Wipe}, want: denied}
    - {call: {tool: " wipe "}, want: denied}
    - {call: {tool: DROP_table}, want: denied}
    - {call: {tool: LÖSCHEN}, want: denied}
    - {call: {tool: READ}, want: allowed}
    - {call: {tool: Read}, want: denied}
    - {call: {tool: admin_ok}, want: hidden}
    - {call: {tool: " Admin_x"}, want: hidden}
    - {call: {tool: other}, want: allowed}
- name: all_tools restricts and never allows
  policy: {version: 1, default: deny, all_tools: {deny_if: [{path: args.force, op: eq, value: true}]}, tools: {a: {}}}
  calls:
    - {call: {tool: a}, want: allowed}
    - {call: {tool: a, arguments: {force: true}}, want: deny_if_matched}
    - {call: {tool: b}, want: default_deny}
- name: an uncatalogued tool has no category
  policy: {version: 1, default: allow, categories: {destructive: {action: deny}}, tools: {named: {}}}
  calls:
    - {call: {tool: named}, want: allowed}
    - {call: {tool: other}, want: unreviewed}
- name: checks come in order, and a refused call charges nothing
  policy:
    version: 1
    default: deny
    tools:
      pay:
        require: [{path: args.to, op: exists, value: true}]
        deny_if: [{conditions: [{path: args.n, op: gt, value: 50}, {path: args.to, op: eq, value: x}]}]
        approve_if: [{path: args.n, op: gt, value: 50}]
        limits: [{counter: spend, window: day, max: 60, increment_from: args.n}, {counter: calls, window: day, max: 2}]
  calls:
    - {call: {tool: pay}, want: invalid_arguments}
    - {call: {tool: pay, arguments: {n: 55}}, want: require_failed}
    - {call: {tool: pay, arguments: {n: 55, to: x}}, want: deny_if_matched}
    - {call: {tool: pay, arguments: {n: 55, to: z}}, want: approval_pending}
    - {call: {tool: pay, arguments: {n: 50, to: x}}, want: allowed}
    - {call: {tool: pay, arguments: {n: 11, to: x}}, want: rate_limited}
    - {call: {tool: pay, arguments: {n: 10, to: x}}, want: allowed}
    - {call: {tool: pay, arguments: {n: 0, to: x}}, want: rate_limited}
- name: costs are exact, and rounded up
  policy: {version: 1, default: deny, tools: {t: {limits: [{counter: c, window: day, max: 2.3, increment_from: args.n}]}}}
  calls:
    - {call: {tool: t, arguments: {n: -1}}, want: invalid_arguments}
    - {call: {tool: t, arguments: {n: "1"}}, want: invalid_arguments}
    - {call: {tool: t, arguments: {n: 1, N: 9}}, want: invalid_arguments}
    - {call: {tool: t, arguments: {n: 1e30}}, want: rate_limited}
    - {call: {tool: t, arguments: {n: [a, b]}}, want: allowed}
    - {call: {tool: t, arguments: {n: 0.1}}, want: allowed}
    - {call: {tool: t, arguments: {n: 0.2}}, want: allowed}
    - {call: {tool: t, arguments: {n: 0}}, want: allowed}
    - {call: {tool: t, arguments: {n: 1e-9}}, want: rate_limited}
- name: a shared count is charged once, by the largest cost
  policy:
    version: 1
    default: allow
    all_tools: {limits: [{counter: c, window: hour, max: 4, scope: server}]}
    tools: {big: {limits: [{counter: c, window: 3600, max: 100, scope: server, increment: 3}]}}
  calls:
    - {call: {tool: big, grant: a}, want: allowed}
    - {call: {tool: big, grant: b}, want: rate_limited}
    - {call: {tool: small, grant: b}, want: allowed}
    - {call: {tool: small, grant: a}, want: rate_limited}
- name: rate_limit counts each tool in each session
  policy: {version: 1, default: deny, tools: {"*": {rate_limit: {max: 1, window: 3600}}}}
  calls:
    - {call: {tool: a, session: one}, want: allowed}
    - {call: {tool: a, session: one}, want: rate_limited}
    - {call: {tool: b, session: one}, want: allowed}
    - {call: {tool: a, session: two}, want: allowed}
- name: a calendar week starts on Monday
  policy: {version: 1, default: deny, tools: {t: {limits: [{counter: c, window: week, max: 1, reset: calendar}]}}}
  calls:
    - {call: {tool: t, at: "2026-03-07T12:00:00Z"}, want: allowed}
    - {call: {tool: t, at: "2026-03-09T00:59:59+01:00"}, want: rate_limited}
    - {call: {tool: t, at: "2026-03-09T00:00:00Z"}, want: allowed}
- name: conditions see the grant
  policy: {version: 1, default: deny, tools: {t: {require: [{path: grant.name, op: eq, value: ci}, {path: grant.agent, op: eq, value: ci}]}}}
  calls:
    - {call: {tool: t, grant: ci}, want: allowed}
    - {call: {tool: t, grant: laptop}, want: require_failed}
- name: arguments are checked against the schema
  policy: {version: 1, default: allow, tools: {t: {validate_arguments: true}}}
  tools: [{name: t, inputSchema: {type: object, required: [n], properties: {n: {type: integer}}}}]
  calls:
    - {call: {tool: t, arguments: {n: 1}}, want: allowed}
    - {call: {tool: t, arguments: {n: "1"}}, want: invalid_arguments}
    - {call: {tool: t}, want: invalid_arguments}
- {name: a mistyped field, invalid: deny_if, policy: {version: 1, default: deny, tools: {t: {denyif: []}}}}
- {name: an empty clause, invalid: conditions, policy: {version: 1, default: deny, tools: {t: {require: [{conditions: []}]}}}}
- {name: a null value, invalid: value, policy: {version: 1, default: deny, tools: {t: {require: [{path: args.a, op: eq, value: null}]}}}}
- {name: an unknown root, invalid: args, policy: {version: 1, default: deny, tools: {t: {require: [{path: params.a, op: eq, value: 1}]}}}}
- {name: a broken pattern, invalid: regex, policy: {version: 1, default: deny, tools: {t: {require: [{path: args.a, op: regex, value: "("}]}}}}
- {name: an action for all tools, invalid: action, policy: {version: 1, default: deny, all_tools: {action: allow}}}
