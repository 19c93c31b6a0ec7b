package demo

import (
	"fmt"
	"strings"
)

// Scripts take the first curl line and the last block of JSON as those of the training server's own URL.
const instructions = `The demo has two servers behind one URL, a policy for each, and a company guardrail.
Sign in to the dashboard to edit them and watch their decisions:

  E-mail     {email}
  Password   {password}

1. A policy lets an agent call stop_training ten times a minute. Run this eleven times:

  {stop}

2. One URL and the agent's token reach both servers. List their tools:

  {list}

3. The guardrail holds any call that moves money, on any server. This waits for you:

  {refund}

   Approve it here, and it goes on: {approvals}

Give an MCP client that URL with this configuration. Leave out "headers" to sign in with OAuth instead:

  {"mcpServers": {"toolgate": {"type": "http", "url": {orgURL}, "headers": {"Authorization": "Bearer {agentToken}"}}}}

Each server has a URL of its own too:

  {
    "mcpServers": {
      "training-jobs": {
        "type": "http",
        "url": {proxyURL},
        "headers": {"Authorization": "Bearer {grantToken}"}
      }
    }
  }

The guides register the training server themselves. For those, set:

  SERVER_URL={serverURL}

`

func curl(url, token, method, params string) string {
	return fmt.Sprintf(`curl -sS '%s' -H 'Authorization: Bearer %s' -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' -w '\n'`+
		` -d '{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}'`, strings.ReplaceAll(url, "'", `'\''`), token, method, params)
}

// Instructions says how to try the demo, in text that works as pasted.
func (d *Demo) Instructions() string {
	return strings.NewReplacer(
		"{email}", email, "{password}", d.password, "{approvals}", d.approvalsURL, "{serverURL}", d.serverURL,
		"{orgURL}", fmt.Sprintf("%q", d.orgURL), "{agentToken}", d.agentToken, "{proxyURL}", fmt.Sprintf("%q", d.proxyURL), "{grantToken}", d.grantToken,
		"{stop}", curl(d.proxyURL, d.grantToken, "tools/call", `{"name":"stop_training","arguments":{"job_id":"job-1"}}`),
		"{list}", curl(d.orgURL, d.agentToken, "tools/list", `{}`),
		"{refund}", curl(d.orgURL, d.agentToken, "tools/call", `{"name":"`+billing.slug+`__refund_payment","arguments":{"payment_id":"pay-1"}}`),
	).Replace(instructions)
}
