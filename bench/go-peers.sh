# Sourced after scripts/env.sh: builds the go-secs programs for items and for one end of a link.
export GO_SECS_PEER=$TOOLS/go-secs-peer GO_SECS_LINK=$TOOLS/go-secs-link
go version 2>/dev/null | grep -Eq 'go1\.(2[6-9]|[3-9][0-9])' || need_conda go 'go-nocgo>=1.26'
CGO_ENABLED=0 GOTOOLCHAIN=local go build -C bench/secs/go -buildvcs=false -o "$GO_SECS_PEER" .
CGO_ENABLED=0 GOTOOLCHAIN=local go build -C bench/hsms/go -buildvcs=false -o "$GO_SECS_LINK" .
