GOLANGCI_LINT_VERSION := 2.15.0

.PHONY: build test lint generate screenshot

build:
	CGO_ENABLED=0 go build -trimpath -o bin/toolgate ./cmd/toolgate

# Results are never cached: Go cannot see that tests depend on a built binary and on real servers.
test:
	@scripts/install-test-tools
	@scripts/node22 >/dev/null
	go test -count=1 -parallel 3 -timeout 20m $(TESTFLAGS) ./...

lint:
	go vet ./...
	@scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run ./...

generate:
	go generate ./...

# Makes the README's picture of the dashboard.
screenshot:
	@shots=$$(mktemp -d) && TOOLGATE_SCREENSHOTS=$$shots go test -count=1 ./web -run TestTheCataloguePutsTheRiskiestFirst && \
		cp $$shots/readme-1440-light.png docs/dashboard.png && rm -r $$shots
