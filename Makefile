PREFIX ?= /usr/local
BENCH ?= .
VERSION ?= 0.1.0+$(shell git log -1 --format=%ct.g%h 2>/dev/null || echo unknown)
export CGO_ENABLED = 0
# A first build is quicker without debug tables, and without optimising what Parquet's reader imports but graderd never calls.
ARROW = github.com/apache/arrow-go/v18/arrow
UNUSED = $(ARROW)/compute/... $(ARROW)/array $(ARROW)/scalar $(ARROW)/extensions github.com/goccy/go-json/...
export GOFLAGS = -buildvcs=false -gcflags=all=-dwarf=false $(foreach unused,$(UNUSED),'-gcflags=$(unused)=-dwarf=false -N -l')
# `make lint` vets.
GO_TEST = go test -p 1 -count=1 -parallel 3 -vet=off -tags=$(TAGS)
# These need no root and no server.
FAST_PACKAGES = $(addprefix ./internal/,admission config contest dispatch pysource filecache forecast grader input intake outbox ranking rescore review rounds rulebook runner runtimes sampler shards scoring similar standing)
# These time real workers, so no two of them may run at once.
TIMED_PACKAGES = ./e2e ./e2e/guards ./internal/doctor ./internal/host ./metering ./sandbox
# These take minutes, which only a soak has.
SLOWEST = TestFaults|TestResources|TestATrialBehindAThousand|TestAnAddedFlopscope|TestAtScale|TestKillsDuringARescore|TestInstalledEitherWay|TestAnAdminWithLongNames|TestOversizedEntry|TestTheManualsCommandsWork/runtimes

.NOTPARALLEL:
.PHONY: setup packages build run dev test test-long test-fast test-race test-runc test-python test-cgroup2 test-systemd test-fresh soak bench lint install package dist clean

# Packages download while Go compiles.
setup:
	@scripts/install-packages run & $(MAKE) --no-print-directory build && wait $$!
	@bin/graderd image build

packages:
	@scripts/install-packages run

build:
	@command -v go >/dev/null || { echo "graderd is built with Go 1.26 or later; install it and put it on the PATH" >&2; exit 1; }
	GOGC=400 go build -ldflags "-w -X main.release=$(VERSION)" -o bin/graderd ./cmd/graderd

run: setup
	@exec scripts/demo

.venv/installed: requirements-dev.txt
	@scripts/install-packages test
	python3 -m venv .venv
	.venv/bin/pip install --quiet --requirement requirements-dev.txt
	@touch $@

# Only the checks for contributors need micromamba.
LINTER = .tools/golangci-lint-2.12.2/bin/golangci-lint
NEW_RUNC = .tools/runc-1.4.1/bin/runc
MINIO = .tools/minio-server-2025.01.20.14.49.07/bin/minio
$(LINTER) $(NEW_RUNC) $(MINIO):
	@command -v micromamba >/dev/null || { echo "$(@F) comes from conda-forge; install micromamba and put it on the PATH" >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --override-channels --channel conda-forge \
		$$(echo $(notdir $(abspath $(@D)/..)) | sed 's/-\([0-9]\)/=\1/')

dev: setup .venv/installed $(MINIO)
	@scripts/install-packages test

# The tag long adds the tests that harm a running grader, wait out its time limits, or drive other programs.
test-long soak bench: TAGS = long

test test-long: dev
	@scripts/together "$(GO_TEST) -timeout 30m -skip '$(SLOWEST)' $(TIMED_PACKAGES)" \
		"$(GO_TEST) -timeout 30m $$(go list ./... | grep -vxF "$$(go list $(TIMED_PACKAGES))" | xargs)"

test-fast:
	CGO_ENABLED=1 go test -race $(FAST_PACKAGES)

test-race: dev
	CGO_ENABLED=1 $(GO_TEST) -race -timeout 15m ./e2e -run 'TestThePipeline|TestAnOperatorsDay'

test-runc: dev $(NEW_RUNC)
	PATH="$(abspath $(dir $(NEW_RUNC))):$$PATH" $(GO_TEST) -timeout 5m ./sandbox ./internal/doctor

test-python: TAGS = long
test-python: dev
	TEST_PYTHON=3.11 $(GO_TEST) -timeout 10m ./e2e ./e2e/guards -run 'EqualsTheReference|OwnPython|Disguises|Profile'

test-cgroup2: setup
	scripts/test-cgroup2

test-systemd: setup package
	scripts/test-systemd

test-fresh:
	scripts/test-fresh

soak: dev test-race
	$(GO_TEST) -timeout 3h -v ./e2e/scripted -run NoOrderOfActs -contests 10000
	scripts/test-mutants
	$(GO_TEST) -timeout 2h -v ./e2e -run '$(SLOWEST)' -soak
	$(GO_TEST) -timeout 4h -v ./e2e/guards -run 'NoForger|Honest|SameVerdict' -soak

bench: dev
	$(GO_TEST) -timeout 2h ./bench ./e2e/scripted ./internal/dispatch ./internal/forecast ./internal/runner -run '^$$' -bench '$(BENCH)' -benchtime 1x
	$(GO_TEST) -timeout 1h ./internal/web ./store -run '^$$' -bench '$(BENCH)' -benchtime 200x

lint: $(LINTER) .venv/installed
	$(LINTER) run --allow-serial-runners ./...
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	scripts/mypy
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/graderd

install: build
	scripts/stage "$(DESTDIR)" "$(PREFIX)"

package: build
	packaging/build "$(VERSION)" "$$(go env GOARCH)"

# What participants download.
dist:
	for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; do \
		GOOS=$${target%/*} GOARCH=$${target#*/} go build -trimpath -ldflags "-s -X main.release=$(VERSION)" \
			-o dist/graderd-$${target%/*}-$${target#*/} ./cmd/graderd || exit; \
	done
	cd dist && sha256sum graderd-*-* >SHA256SUMS

clean:
	rm -rf bin dist
