GOLANGCI_LINT_VERSION := 2.15.0
# The latest release, whose promises `make compat` holds today's code to.
RELEASE := 2a011b9
RELEASE_DIR := .cache/release/$(RELEASE)
# Every build tag in the source, so that no file escapes the checks.
TAGS := release,soak,interop,fairness

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unversioned)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# A binary that needs no C library, and holds no path of the machine that built it.
BUILD_ENV := CGO_ENABLED=0 GOFLAGS="$(GOFLAGS) -trimpath"

.PHONY: build dist bench soak interop fairness test compat fixture lint generate screenshot

build:
	$(BUILD_ENV) go build -o bin/toolgate ./cmd/toolgate

dist:
	$(BUILD_ENV) scripts/dist $(VERSION) $(PLATFORMS)

# Results are never cached: Go cannot see that tests depend on a built binary and on real servers.
# That binary is linked once for all packages, and `make lint` does the vetting.
test:
	@scripts/install-test-tools
	@scripts/node22 >/dev/null
	@scripts/find-helm >/dev/null
	@scripts/find-mailpit >/dev/null
	go build -buildvcs=false -ldflags='-s -w' -o .cache/toolgate ./cmd/toolgate
	BINARY_UNDER_TEST="$(CURDIR)/.cache/toolgate" go test -vet=off -count=1 -parallel 3 -timeout 20m $(TESTFLAGS) ./...

# The pattern leaves out the one test that `make test` has run.
compat: $(RELEASE_DIR)/toolgate
	@scripts/install-test-tools
	go test -tags release -vet=off -count=1 -skip TestWhatEachReleaseStored $(TESTFLAGS) ./internal/e2e/release -release "$(CURDIR)/$(RELEASE_DIR)"

# Has the release write its database into the tests' data.
fixture: $(RELEASE_DIR)/toolgate
	go test -tags release -count=1 -run TestTheReleaseWritesAFixture ./internal/e2e/release -release "$(CURDIR)/$(RELEASE_DIR)" -keep

$(RELEASE_DIR)/toolgate:
	@git cat-file -e '$(RELEASE)^{commit}' || { echo "The release, $(RELEASE), is not in this clone: try git fetch --unshallow." >&2; exit 1; }
	mkdir -p $(@D)
	git archive $(RELEASE) | tar -x -C $(@D)
	go build -C $(@D) -buildvcs=false -ldflags='-s -w' -o toolgate ./cmd/toolgate

# BENCH=calls runs one part. With BENCHFLAGS=-profiles=DIR, the gateway's CPU profiles are saved.
bench:
	@scripts/install-test-tools
	go test -run '^$$' -bench 'Proxy/$(BENCH)' -benchtime 1x -timeout 30m ./internal/bench/proxy $(BENCHFLAGS)

soak:
	go test -tags soak -count=1 -timeout 20m -v -run TestSoak ./internal/e2e/faults

# A heavy tenant beside a quiet one, case by case. TESTFLAGS='-run Flood' runs one.
fairness:
	@scripts/install-test-tools
	go test -tags fairness -count=1 -timeout 20m -v $(TESTFLAGS) ./internal/e2e/fairness

# Installs real clients from npm, about 1 GB of them.
interop:
	@scripts/install-test-tools
	go test -tags interop -count=1 -timeout 20m -v $(TESTFLAGS) ./internal/e2e/interop

lint:
	go vet -tags $(TAGS) ./...
	@scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run --build-tags $(TAGS) ./...

generate:
	go generate ./...

# Makes the README's picture of the dashboard.
screenshot:
	@shots=$$(mktemp -d) && TOOLGATE_SCREENSHOTS=$$shots go test -count=1 ./web -run TestTheCataloguePutsTheRiskiestFirst && \
		cp $$shots/readme-1440-light.png docs/dashboard.png && rm -r $$shots
