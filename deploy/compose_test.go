package deploy

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/spf13/pflag"

	"github.com/toolgate/toolgate/internal/config"
)

var secrets = []string{"POSTGRES_PASSWORD=a", "DATABASE_PASSWORD=b", "REDIS_PASSWORD=c", "TOOLGATE_SECRET_KEY=d"}

// composeConfig prints the resolved file, ignoring the developer's own .env.
func composeConfig(t *testing.T, env []string) (out []byte, complaints string, err error) {
	args := []string{"docker", "compose"}
	if _, err := exec.LookPath("docker-compose"); err == nil {
		args = []string{"docker-compose"}
	}
	empty := t.TempDir() + "/env"
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(args[0], append(args[1:], "--env-file", empty, "--file", "../docker-compose.yml", "config")...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err = cmd.Output()
	return out, stderr.String(), err
}

func TestComposeRunsTwoGatewaysBehindTheBalancer(t *testing.T) {
	t.Parallel()
	out, complaints, err := composeConfig(t, secrets)
	if err != nil {
		t.Fatalf("docker-compose config (`make test` installs it): %v\n%s", err, complaints)
	}
	var file struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Ports       []any
		}
	}
	if err := yaml.Unmarshal(out, &file); err != nil {
		t.Fatal(err)
	}
	balancer, err := os.ReadFile("nginx.conf")
	if err != nil {
		t.Fatal(err)
	}

	var roles []config.Role
	for name, service := range file.Services {
		if (len(service.Ports) > 0) != (name == "balancer") {
			t.Errorf("%s publishes %v", name, service.Ports)
		}
		if len(service.Command) == 0 || service.Command[0] != "serve" {
			continue
		}
		flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
		config.AddFlags(flags, config.Default())
		if err := flags.Parse(service.Command[1:]); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(config.Default(), flags, func(key string) string { return service.Environment[key] })
		if err != nil || cfg.CheckForServing() != nil {
			t.Fatalf("%s would not start: %v, %v", name, err, cfg.CheckForServing())
		}
		if !strings.Contains(string(balancer), "server "+name+cfg.Listen+";") {
			t.Errorf("the balancer does not send to %s%s", name, cfg.Listen)
		}
		roles = append(roles, cfg.Role)
	}
	slices.Sort(roles)
	if want := []config.Role{config.RoleAPI, config.RoleGateway, config.RoleGateway}; !slices.Equal(roles, want) {
		t.Errorf("roles are %v, want %v", roles, want)
	}
}

func TestComposeHasNoDefaultKey(t *testing.T) {
	t.Parallel()
	if _, complaints, err := composeConfig(t, secrets[:3]); err == nil || !strings.Contains(complaints, "set it in .env") {
		t.Errorf("got %v: %s", err, complaints)
	}
}
