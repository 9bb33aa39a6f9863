PYTHON ?= python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_PACKAGES := arduino-builder arduino-core-avr avr-libc avrdude chromium curl ffmpeg g++ gcc gcc-avr \
	gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-tools libc6-dev libfaketime libsimavr-dev mosquitto \
	mosquitto-clients openssl socat systemd udev
MEDIAMTX := .venv/conda/bin/mediamtx
TORCH := torch==2.14.1 torchvision==0.29.1
MODEL_TESTS := tests/trainer tests/export

.PHONY: demo test test-runtime lint setup system-packages demo-model

demo: .venv/line-installed
	.venv/bin/edge-demo

# Tests of the line keep real time, so they run alone. Those of models go twice as fast on a core each.
test: lint system-packages $(MEDIAMTX)
	.venv/bin/pytest $(addprefix --ignore ,$(MODEL_TESTS))
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile $(MODEL_TESTS)

# What a line installs, on any Python: make test-runtime PYTHON=python3.10
test-runtime: system-packages $(MEDIAMTX)
	$(PYTHON) -m venv --clear .venv-runtime
	.venv-runtime/bin/pip install --quiet --editable '.[test]'
	.venv-runtime/bin/pytest tests/edge tests/calibration

lint: .venv/all-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

setup: .venv/all-installed system-packages $(MEDIAMTX)

# Remakes the model that edge-demo ships with.
demo-model: .venv/all-installed
	rm -rf build/demo-model
	.venv/bin/python -m edge.demo.crabs build/demo-model/drawings
	.venv/bin/edge-train build/demo-model/drawings --out build/demo-model/run \
		--model mobilenetv3_small_050 --from-scratch --size 96 --epochs 160
	.venv/bin/edge-export build/demo-model/run --out edge/demo/drawn_crabs.onnx

system-packages:
	@$(call apt_install,$(APT_PACKAGES))

# The RTSP server for the camera tests. Debian has none.
$(MEDIAMTX): | .venv/bin/pip
	@command -v micromamba >/dev/null || { echo "The tests need micromamba, to install mediamtx from conda-forge."; false; }
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/conda --override-channels --channel conda-forge mediamtx=1.17

.venv/bin/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call apt_install,python3-venv); }
	$(PYTHON) -m venv .venv

.venv/line-installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/all-installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet $(TORCH) --editable '.[train,test,dev]'
	touch $@ .venv/line-installed

apt_install = [ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(1) 2>&1 | sort -u)" = installed ] || { \
	$(SUDO) apt-get update -qq && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(1); }
