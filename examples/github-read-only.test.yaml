policy: github-read-only.yaml
tests:
  - {tool: get_file_contents, arguments: {owner: acme, repo: app, path: README.md}, expect: allow}
  - {tool: pull_request_read, expect: allow}
  - {tool: merge_pull_request, expect: default_deny}
  - {tool: mark_all_notifications_read, expect: denied}
  - {name: the stricter glob wins, tool: list_secret_scanning_alerts, expect: denied, says: credentials}
  - name: all tools share the hourly limit
    calls:
      - {tool: search_code, repeat: 1000, expect: allow}
      - {tool: list_commits, expect: rate_limited}
