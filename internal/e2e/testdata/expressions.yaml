- name: an expression in a clause, a mark and a limit
  policy:
    version: 1
    default: deny
    tools:
      fetch:
        marks: [{name: outside, when: [{expr: '!hostIn(args.url, ["*.example.com"])'}]}]
        limits: [{counter: big, window: day, max: 1, when: [{expr: has(args.pages) && args.pages > 10}]}]
  calls:
    - {call: {tool: fetch, arguments: {url: "https://example.org", pages: 11}}, want: allowed}
    - {call: {tool: fetch, arguments: {url: "https://docs.example.com"}}, want: allowed}
    - {call: {tool: fetch, arguments: {url: "https://docs.example.com", Pages: 1}}, want: rate_limited}
- name: an expression about the caller
  policy:
    version: 1
    default: deny
    tools:
      upload:
        require: [{expr: 'within(args.to, "/srv/" + user.email.split("@")[0]) || "ops" in user.groups'}]
        approve_if:
          - conditions: [{expr: size(user.groups) == 0}, {path: args.public, op: eq, value: true}]
  calls:
    - {call: {tool: upload, arguments: {to: /srv/kim/a}, owner: kim@example.com}, want: allowed}
    - {call: {tool: upload, arguments: {to: /srv/kim/a, public: true}, owner: kim@example.com}, want: approval_pending}
    - {call: {tool: upload, arguments: {to: /srv/lee/a}, owner: kim@example.com}, want: require_failed}
    - {call: {tool: upload, arguments: {to: /srv/lee/a}, owner: kim@example.com, groups: [ops]}, want: allowed}
    - {call: {tool: upload, arguments: {to: /srv/kim/a}}, want: require_failed}
- name: an expression about the time
  policy: {version: 1, default: allow, all_tools: {deny_if: [{expr: 'now.getDayOfWeek("America/New_York") in [0, 6]'}]}}
  calls:
    - {call: {tool: deploy, at: "2026-03-07T04:59:59Z"}, want: allowed}
    - {call: {tool: deploy, at: "2026-03-07T05:00:00Z"}, want: deny_if_matched}
    - {call: {tool: deploy, at: "2026-03-09T04:00:00Z"}, want: allowed}
- name: an expression about the tool
  policy: {version: 1, default: allow, all_tools: {deny_if: [{expr: 'category == "destructive" && size(signals) >= 0 && !tool.endsWith("_draft")'}]}}
  tools:
    - {name: delete_page, inputSchema: {type: object}}
    - {name: delete_draft, inputSchema: {type: object}}
    - {name: get_page, inputSchema: {type: object}}
  calls:
    - {call: {tool: delete_page}, want: deny_if_matched}
    - {call: {tool: delete_draft}, want: allowed}
    - {call: {tool: get_page}, want: allowed}
- name: an expression that does not compile
  policy: {version: 1, default: allow, all_tools: {require: [{expr: args.n <}]}}
  invalid: does not compile, at its line 1, column 9
- name: an expression that is no condition
  policy: {version: 1, default: allow, all_tools: {require: [{expr: size(args)}]}}
  invalid: cannot be a boolean
