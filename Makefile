SHELL := bash
PYTHON ?= python3
# The tested release. For a smaller download with no CUDA, set PIP_EXTRA_INDEX_URL to PyTorch's CPU index.
TORCH ?= torch==2.13.0
IN_VENV := . .venv/bin/activate &&
export PYTHON
# Modules are compiled as they are first used. Some containers forbid keeping that, which slows every start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test setup weights

demo: .venv/.ros
	$(IN_VENV) gem demo --ros

test:
	$(MAKE) -j2 .venv/.warm setup
	$(IN_VENV) ruff check . && ruff format --check . && mypy && lint-imports
	$(IN_VENV) OMP_NUM_THREADS=1 pytest -n 2 --dist loadfile --no-loadscope-reorder --ignore tests/test_wall_clock.py
	$(IN_VENV) pytest tests/test_wall_clock.py # Alone, since it keeps real time.

setup: .venv/.drivers .venv/.dev

weights: .venv/.python
	$(IN_VENV) scripts/make-weights.sh

.venv/.python: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 12) else "error: GEM needs Python 3.11 or 3.12; name one, as in: make PYTHON=python3.12")'
	@scripts/system-packages.sh run
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install -q --no-compile '$(TORCH)' -e .
	touch $@

# Fills Numba's caches while the rest installs, or each test worker would compile everything.
.venv/.warm: .venv/.python
	-.venv/bin/gem eval --skill rotate --episodes 1 --belt-speed 0.25 > .venv/warm.log 2>&1
	touch $@

# After ROS, since two runs of pip must not overlap.
.venv/.dev: .venv/.python | .venv/.ros
	@scripts/system-packages.sh dev
	.venv/bin/pip install -q --no-compile -e '.[dev]'
	touch $@

.venv/.ros: .venv/.python scripts/ros-wheels.txt scripts/ros-env.sh $(wildcard src/gem_msgs/*.* src/gem_msgs/*/*)
	.venv/bin/pip install -q --no-compile -r scripts/ros-wheels.txt
	@# The wheels carry include paths from the machine that built them.
	sed -i -E 's#"/opt/python/[^"]*"#""#' .venv/share/*/cmake/*_generator_pyExport.cmake
	cp scripts/ros-env.sh .venv/bin/
	grep -q ros-env.sh .venv/bin/activate || echo '. "$$VIRTUAL_ENV/bin/ros-env.sh"' >> .venv/bin/activate
	$(call interfaces,src/gem_msgs)
	touch $@

# The few types of control_msgs and of ARX's driver that the tests need. No wheel has them.
.venv/.drivers: .venv/.ros $(wildcard tests/interfaces/*/*.* tests/interfaces/*/*/*)
	$(call interfaces,tests/interfaces/control_msgs)
	$(call interfaces,tests/interfaces/arx5_arm_msg)
	touch $@

define interfaces
$(IN_VENV) cmake -S $(1) -B .venv/built/$(1) -GNinja -DBUILD_TESTING=OFF -Wno-dev --log-level=WARNING \
	-DCMAKE_INSTALL_PREFIX="$$VIRTUAL_ENV" -DCMAKE_INSTALL_MESSAGE=NEVER
$(IN_VENV) cmake --build .venv/built/$(1) --target install > .venv/build.log 2>&1 || { tail -40 .venv/build.log; exit 1; }
endef
