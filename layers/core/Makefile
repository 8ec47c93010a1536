# `sam build` runs this from the project's root. SAM's own Python builders either refuse layers or ship no bytecode.
SITE = $(ARTIFACTS_DIR)/python
LAPTOP_ONLY = --prune typer --prune uvicorn --prune httptools
# botocore lists every service that it has a model of when it makes a client.
AWS_SERVICES = dynamodb events lambda s3 scheduler ssm stepfunctions

build-CoreLayer:
	uv export --quiet --frozen --no-dev --no-emit-project $(LAPTOP_ONLY) --output-file "$(ARTIFACTS_DIR)/requirements.txt"
	uv pip install --quiet --requirements "$(ARTIFACTS_DIR)/requirements.txt" --target "$(SITE)" --link-mode copy \
		--python-version 3.13 --python-platform x86_64-manylinux_2_34 --only-binary :all:
	cp -R layers/core/dryline "$(SITE)"
	rm -rf "$(ARTIFACTS_DIR)/requirements.txt" "$(SITE)/bin"
	find "$(SITE)/botocore/data" -mindepth 1 -maxdepth 1 -type d $(AWS_SERVICES:%=! -name %) -exec rm -r {} +
	# Zipping changes timestamps, so the bytecode must not depend on them.
	uv run --no-project --python 3.13 python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -s "$(ARTIFACTS_DIR)" -p /opt "$(SITE)"
