//go:build release

package release

import (
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// Running these by version keeps their dependencies out of go.mod.
const (
	oasdiff = "github.com/oasdiff/oasdiff@v1.39.0"
	apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"
)

var releaseDir = flag.String("release", "", "folder with the release's source and binary, named after its commit")

func releaseSource(t *testing.T) string {
	if *releaseDir == "" {
		t.Fatal("run this with `make compat`, which builds the release")
	}
	return *releaseDir
}

func releaseBinary(t *testing.T) string { return filepath.Join(releaseSource(t), "toolgate") }

func releaseFixture(t *testing.T) string {
	return filepath.Join("testdata", filepath.Base(releaseSource(t)))
}

func TestAReleasedNodeKeepsServingAfterTheMigration(t *testing.T) {
	t.Parallel()
	r := restore(t, releaseFixture(t))
	r.serve(t, releaseBinary(t))
	output(t, exec.Command(testenv.Binary(t), "migrate", "--database-url", r.database))
	r.use(t, releaseBinary(t))

	today := r.installation
	today.address = testenv.FreeAddress(t)
	today.serve(t, testenv.Binary(t))
	acme := today.acme(t, r.APIKey)
	policy := acme.Get("/servers/jobs/policies").Text("items.0.id")
	acme.Expect(http.StatusConflict, "PUT /servers/jobs/openings", stack.Fields{"items": []stack.Fields{{"group_id": acme.Group("Staff").ID, "policy_id": policy}}}).Says("earlier release")
}

func TestAReleasedBridgeConnectsToTodaysNode(t *testing.T) {
	t.Parallel()
	r := restore(t, releaseFixture(t))
	r.serve(t, testenv.Binary(t))
	r.useBridge(t, releaseBinary(t))
}

func TestReleasedMigrationsAreUnchanged(t *testing.T) {
	t.Parallel()
	for _, path := range glob(t, releaseSource(t), "migrations", "*.sql") {
		if name := filepath.Base(path); read(t, path) != read(t, filepath.Join(testenv.Root(t), "migrations", name)) {
			t.Errorf("%s was released: leave it as it was, and add a migration", name)
		}
	}
}

func TestReleasedPoliciesDecideAsTheyDid(t *testing.T) {
	t.Parallel()
	suites := glob(t, releaseSource(t), "examples", "*.test.yaml")
	output(t, exec.Command(testenv.Binary(t), append([]string{"policy", "test"}, suites...)...))
}

func TestTheRESTAPIIsCompatible(t *testing.T) {
	t.Parallel()
	document := func(binary string) string {
		in := newInstallation(t, strings.Repeat("A", 43)+"=")
		in.serve(t, binary)
		path := filepath.Join(t.TempDir(), "openapi.json")
		reply := stack.Send(t, http.MethodGet, in.url()+"/api/v1/openapi.json", "").Want(http.StatusOK)
		check(t, os.WriteFile(path, []byte(reply.Body), 0o600))
		return path
	}
	output(t, exec.Command("go", "run", oasdiff, "breaking", document(releaseBinary(t)), document(testenv.Binary(t)),
		"--fail-on", "WARN", "--severity-levels", "oasdiff-levels.txt"))
}

func TestThePolicyPackageIsCompatible(t *testing.T) {
	t.Parallel()
	const policy = "github.com/toolgate/toolgate/policy"
	released := filepath.Join(t.TempDir(), "policy.api")
	write := exec.Command("go", "run", apidiff, "-w", released, policy)
	write.Dir = releaseSource(t)
	output(t, write)
	if broken := output(t, exec.Command("go", "run", apidiff, "-incompatible", released, policy)); broken != "" {
		t.Errorf("a program written against the release would no longer compile:\n%s", broken)
	}
}

func TestTheCommandLineIsCompatible(t *testing.T) {
	t.Parallel()
	released, today := commandLine(t, releaseBinary(t)), commandLine(t, testenv.Binary(t))
	for _, example := range []string{"policy diff --days VALUE", "policy diff --days defaults to 7", "bridge -H is --header", "serve reads TOOLGATE_MAX_STALE"} {
		if !slices.Contains(released, example) {
			t.Errorf("the release's help was misread: it should give %q", example)
		}
	}
	for _, fact := range released {
		if !slices.Contains(today, fact) {
			t.Errorf("no longer true: toolgate %s", fact)
		}
	}
}

var (
	helpCommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	helpFlag     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  .*?(?:\(default (.*)\))?$`)
	helpVariable = regexp.MustCompile(`TOOLGATE_\w+`)
)

// commandLine reads from --help what scripts rely on: commands, flags, defaults and variables.
func commandLine(t *testing.T, binary string, command ...string) (facts []string) {
	help, name := output(t, exec.Command(binary, slices.Concat(command, []string{"--help"})...)), strings.Join(command, " ")
	facts = append(facts, name+" is a command")
	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		short, long, value, preset := match[1], match[2], match[3], match[4]
		if value != "" {
			value = " VALUE"
		}
		facts = append(facts, name+" "+long+value)
		if short != "" {
			facts = append(facts, name+" "+short+" is "+long)
		}
		if preset == "" {
			preset = "nothing"
		}
		facts = append(facts, name+" "+long+" defaults to "+preset)
	}
	for _, variable := range helpVariable.FindAllString(help, -1) {
		facts = append(facts, name+" reads "+variable)
	}
	if listed := helpCommands.FindStringSubmatch(help); listed != nil {
		for line := range strings.Lines(listed[1]) {
			facts = append(facts, commandLine(t, binary, slices.Concat(command, strings.Fields(line)[:1])...)...)
		}
	}
	return facts
}

func glob(t *testing.T, pattern ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", filepath.Join(pattern...))
	}
	return paths
}
