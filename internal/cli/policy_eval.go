package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
)

// dryRunCall is a call to try a policy with.
type dryRunCall struct {
	Tool      string            `json:"tool"`
	Arguments jsontext.Value    `json:"arguments"`
	At        time.Time         `json:"at"`
	Session   string            `json:"session"`
	Grant     string            `json:"grant"`
	Agent     string            `json:"agent"`
	Owner     string            `json:"owner"`
	Groups    []string          `json:"groups"`
	Server    string            `json:"server"`
	Signals   []string          `json:"signals"`
	Labels    map[string]string `json:"labels"`
}

const callFields = "tool, arguments, at, session, grant, agent, owner, groups, server, signals, labels"

// judge decides the call, at now unless it has a time of its own.
func (c dryRunCall) judge(simulation *judge.Simulation, now time.Time) (judge.Report, error) {
	if c.Tool == "" {
		return judge.Report{}, errors.New(`the call has no "tool"`)
	}
	if !c.At.IsZero() {
		now = c.At
	}
	access := judge.ImaginaryGrant(cmp.Or(c.Grant, "default"))
	access.Labels, access.Groups, access.ServerSlug = c.Labels, c.Groups, c.Server
	if c.Agent != "" {
		access.AgentName, access.AgentID = c.Agent, judge.ImaginaryGrant(c.Agent).AgentID
	}
	if c.Owner != "" {
		access.Owner, access.OwnerID = c.Owner, new(judge.ImaginaryGrant("owner "+c.Owner).AgentID)
	}
	simulation.Signals = c.Signals
	verdict, err := simulation.Call(access, c.Session, c.Tool, c.Arguments, now)
	return verdict.Report(), err
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval FILE",
		Short:   "Decide calls, read as JSON lines from standard input",
		Long:    "Decide calls, read as JSON lines from standard input, with counters in memory.\nA call's fields are " + callFields + ". Only tool is required.",
		Example: `  echo '{"tool": "refund", "arguments": {"amount": 900}}' | toolgate policy eval refunds.yaml`,
		Args:    cobra.ExactArgs(1),
	}
	toolFile := cmd.Flags().String("tools", "", toolsUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		parsed, err := readPolicy(args[0])
		if err != nil {
			return failed(err)
		}
		snapshot, err := readCatalogue(*toolFile)
		if err != nil {
			return failed(err)
		}
		// Reading a terminal cannot be cancelled, so an interrupt must not wait for it.
		done := make(chan error, 1)
		go func() { done <- evaluate(judge.NewSimulation(parsed, snapshot), cmd.InOrStdin(), cmd.OutOrStdout()) }()
		select {
		case err := <-done:
			return failed(err)
		case <-cmd.Context().Done():
			return errReported
		}
	}
	return cmd
}

// evaluate stops at the first bad line, since the counts after it would be wrong.
func evaluate(simulation *judge.Simulation, in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(config.AsText(in))
	lines.Buffer(nil, 64<<20)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		report, fault := evaluateLine(simulation, lines.Bytes())
		if fault != nil {
			problem := problemAt(lines.Bytes(), fault.offset, fault.message)
			problem.Line = number
			return fileProblems{"<stdin>", policy.Problems{problem}}
		}
		text, err := json.Marshal(report, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s\n", text); err != nil {
			return err
		}
	}
	return lines.Err()
}

func evaluateLine(simulation *judge.Simulation, line []byte) (judge.Report, *jsonError) {
	if at := invalidTextAt(line); at >= 0 {
		return judge.Report{}, &jsonError{offset: at, message: notText}
	}
	var call dryRunCall
	if fault := decodeStrictly(line, &call, "A call has "+callFields+"."); fault != nil {
		if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) {
			fault.message += " Write each call as one JSON object on a line of its own."
		}
		return judge.Report{}, fault
	}
	report, err := call.judge(simulation, time.Now())
	if err != nil {
		return report, &jsonError{message: err.Error()}
	}
	return report, nil
}
