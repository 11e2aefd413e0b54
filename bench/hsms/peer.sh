# Sourced after scripts/env.sh: builds the go-secs end of a link as $GO_SECS_LINK.
export GO_SECS_LINK=$TOOLS/go-secs-link
go version 2>/dev/null | grep -Eq 'go1\.(2[6-9]|[3-9][0-9])' || need_conda go 'go-nocgo>=1.26'
CGO_ENABLED=0 GOTOOLCHAIN=local go build -C bench/hsms/go -buildvcs=false -o "$GO_SECS_LINK" .
