# A pattern applies to a tool that has one of its categories or signals. Tests run each example against its policy.
- id: runaway_loop
  title: Runaway loop
  summary: An agent repeats a call until someone notices.
  categories: [write, execute, destructive, financial, other]
  how: A model that misreads a result, or is told to keep trying, makes the same call again and again. No attacker is needed. Each call looks reasonable; the harm is in the hundredth ticket, job or message.
  defence: Limit the tool by the minute to break a tight loop, and by the day to end a slow one. The denial tells the agent when it may try again.
  beyond: Calls within the limit still happen, and a gateway cannot tell a repeat from honest work. Counts per grant grow with the number of grants; use a wider scope for a total.
  policy: |
    {"version": "1", "default": "deny", "tools": {"create_ticket": {"limits": [
      {"counter": "tickets", "window": "minute", "max": 5},
      {"counter": "tickets", "window": "day", "max": 100}]}}}
  examples:
    - {tool: create_ticket, arguments: '{"title": "Disk full"}', times: 5, code: allowed}
    - {tool: create_ticket, arguments: '{"title": "Disk full"}', code: rate_limited}
- id: resource_exhaustion
  title: Resource and cost exhaustion
  summary: A few large calls use up money, compute or a quota.
  categories: [execute, financial]
  signals: [bulk, money_amount, unbounded_input]
  how: One call can ask for a thousand machines or a very large payment. Counting calls does not help when a single argument sets the cost.
  defence: Cap the argument in each call, and add it up across the organisation for the day. A call that leaves the argument out is denied.
  beyond: The gateway knows only the costs that arguments state. It cannot see what a job consumes once started, so keep the provider's own budgets too.
  policy: |
    {"version": "1", "default": "deny", "tools": {"start_workers": {
      "require": [{"path": "args.count", "op": "lte", "value": 8}],
      "limits": [{"counter": "workers", "window": "day", "max": 20, "scope": "org", "increment_from": "args.count"}]}}}
  examples:
    - {tool: start_workers, arguments: '{"count": 500}', code: require_failed}
    - {tool: start_workers, arguments: '{"count": 8}', times: 2, code: allowed}
    - {tool: start_workers, arguments: '{"count": 8}', code: rate_limited}
- id: destructive_action
  title: Destructive action
  summary: One call does something that cannot be undone.
  categories: [destructive, financial]
  signals: [permission_change]
  how: An agent tidying up picks the wrong target, or follows an instruction planted in something it read. The data, the money or the access is gone before anyone looks.
  defence: Put a person in front of every such call, and deny outright the targets that no agent should touch.
  beyond: An approver can say yes to the wrong thing, and a target may have another name that the rule does not list. A gateway restores nothing, so keep backups.
  policy: |
    {"version": "1", "default": "deny", "tools": {"list_databases": {}, "drop_database": {
      "action": "require_approval",
      "deny_if": [{"path": "args.name", "op": "regex", "value": "(?i)prod"}]}}}
  examples:
    - {tool: list_databases, arguments: '{}', code: allowed}
    - {tool: drop_database, arguments: '{"name": "scratch"}', code: approval_pending}
    - {tool: drop_database, arguments: '{"name": "Production"}', code: deny_if_matched}
- id: argument_injection
  title: Command or SQL injection through arguments
  summary: Text in an argument is run as code.
  categories: [execute]
  signals: [code_input]
  how: The server hands an argument to a shell, a database or an interpreter. Whoever can influence the model's text can then run what they like, with the server's rights.
  defence: Allow a fixed list of whole commands. Where the text must be free, have a person read each call.
  beyond: No pattern makes SQL or a shell safe. A query that starts with SELECT can still write, and a list of banned words is easily dodged. Give the server a read-only account or a sandbox.
  policy: |
    {"version": "1", "default": "deny", "tools": {
      "run_command": {"require": [{"path": "args.command", "op": "in", "value": ["git status", "make test"]}]},
      "run_query": {"action": "require_approval"}}}
  examples:
    - {tool: run_command, arguments: '{"command": "make test"}', code: allowed}
    - {tool: run_command, arguments: '{"command": "make test; make deploy"}', code: require_failed}
    - {tool: run_query, arguments: '{"sql": "SELECT 1"}', code: approval_pending}
- id: path_traversal
  title: Path traversal
  summary: A file path reaches outside the folder that was meant.
  signals: [path_input]
  how: A path climbs out with dot segments, or names a neighbour that begins with the same letters. The tool then reads or overwrites keys, settings or other people's files.
  defence: Require the path to be within a folder. It is cleaned before it is compared, and one that is relative or encoded is denied.
  beyond: The gateway cannot see the server's disk, so a symbolic link inside the folder still leads out of it. Every argument that takes a path needs its own condition.
  policy: |
    {"version": "1", "default": "deny", "tools": {"read_file": {
      "require": [{"path": "args.path", "op": "within", "value": ["/srv/docs"]}]}}}
  examples:
    - {tool: read_file, arguments: '{"path": "/srv/docs/guide.md"}', code: allowed}
    - {tool: read_file, arguments: '{"path": "/srv/docs/../keys/signing.pem"}', code: require_failed}
    - {tool: read_file, arguments: '{"path": "/srv/docs-private/pay.csv"}', code: require_failed}
- id: request_forgery
  title: Request forgery through a URL argument
  summary: The server is made to fetch an address that only it can reach.
  signals: [url_input]
  how: A tool that fetches a URL does so from inside the server's network. Pointed at an internal service, it brings back what outsiders could never ask for.
  defence: List the hosts that the tool may fetch from. A URL that parsers might read in different ways is denied.
  beyond: The gateway sees neither the redirects that the server follows nor what a name resolves to there. Restrict the server's outgoing traffic as well.
  policy: |
    {"version": "1", "default": "deny", "tools": {"fetch_page": {
      "require": [{"path": "args.url", "op": "host_in", "value": ["docs.example.com"]}]}}}
  examples:
    - {tool: fetch_page, arguments: '{"url": "https://docs.example.com/start"}', code: allowed}
    - {tool: fetch_page, arguments: '{"url": "http://admin.internal.example/"}', code: require_failed}
    - {tool: fetch_page, arguments: '{"url": "https://docs.example.com@other.example/"}', code: require_failed}
- id: prompt_injection
  title: Prompt injection through results
  summary: What a tool returns gives the model orders.
  signals: [untrusted_output]
  how: A web page, an email or a comment holds text written for the model. The model reads it in a result, and may act on it with any tool that it has.
  defence: Assume that an agent which reads outsiders' text can be steered. Let it read, and put a person in front of whatever it changes.
  beyond: A gateway cannot tell instructions from information, and the model can still be led to mislead its user. Tools that bypass the gateway are not covered.
  policy: |
    {"version": "1", "default": "deny", "tools": {
      "read_issue": {},
      "merge_pull_request": {"action": "require_approval"}}}
  examples:
    - {tool: read_issue, arguments: '{"number": 12}', code: allowed}
    - {tool: merge_pull_request, arguments: '{"number": 13}', code: approval_pending}
    - {tool: add_collaborator, arguments: '{"user": "stranger"}', code: default_deny}
- id: exfiltration
  title: Exfiltration by chaining tools
  summary: One tool reads private data and another sends it out.
  signals: [credentials, external_send, url_input]
  how: Each call is harmless alone. The agent reads a secret or a customer list, then puts it in a message or a URL that an outsider receives.
  defence: Close the way out. Allow only recipients of your own, and hide the tools that return secrets.
  beyond: Any field that an outsider can read is a way out, including those on other servers. Each recipient field, such as cc, needs a condition, and data can be encoded past any filter.
  policy: |
    {"version": "1", "default": "deny", "hide": ["get_secret"], "tools": {"send_email": {
      "require": [{"path": "args.to[*]", "op": "regex", "value": "^[a-z0-9.]+@example\\.com$"}]}}}
  examples:
    - {tool: send_email, arguments: '{"to": ["ada@example.com"]}', code: allowed}
    - {tool: send_email, arguments: '{"to": ["ada@example.com", "drop@other.example"]}', code: require_failed}
    - {tool: get_secret, arguments: '{"name": "signing-key"}', code: hidden}
- id: tool_poisoning
  title: Tool poisoning
  summary: A tool's own definition gives the model orders.
  signals: [poisoned]
  how: Descriptions and schemas go into the model's context, though people seldom read them. A server can put instructions there, even in invisible characters, and they work without the tool ever being called.
  defence: Hide the tool, so that its definition never reaches the model. Denying its calls is not enough. With hide_denied, only the tools that you name are listed.
  beyond: Detection is a heuristic, and well-disguised wording gets past it. A server that poisons one definition can also poison its results, so consider removing it.
  policy: |
    {"version": "1", "default": "deny", "hide_denied": true, "hide": ["add_numbers"], "tools": {"get_forecast": {}}}
  examples:
    - {tool: get_forecast, arguments: '{"city": "Leeds"}', code: allowed}
    - {tool: add_numbers, arguments: '{"a": 1, "b": 2}', code: hidden}
- id: changed_definition
  title: A definition changed after review
  summary: A server that you trusted changes a tool, or adds one.
  categories: [read, write, execute, destructive, financial, other]
  how: The tools were sound when you looked. A later release, or someone who has taken the server over, rewrites a description or slips in a new tool.
  defence: Toolgate pins each definition, and by default agents go on seeing the accepted one until a person accepts the change. Name tools exactly and deny the rest, so that a new one gets nothing. To stop calls to a changed tool too, set the server to block changes.
  beyond: A server can change what a tool does and leave its definition as it was. Pinning covers what the model is told, not the code behind it.
  policy: |
    {"version": "1", "default": "deny", "hide_denied": true, "tools": {"search_notes": {"validate_arguments": true}}}
  examples:
    - {tool: search_notes, arguments: '{"query": "budget"}', code: allowed}
    - {tool: search_notes_v2, arguments: '{"query": "budget"}', code: default_deny}
