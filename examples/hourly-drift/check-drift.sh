#!/bin/sh
# Exits with 0 while every check holds, and with 2 when one does not or anything
# else has changed. For cron:
#
#   17 * * * * VALIDATE_REPORT_DIR=/var/lib/validate/shop /srv/shop/check-drift.sh
set -eu
: "${VALIDATE_REPORT_DIR:?must name a directory that only this root module writes to}"
cd "$(dirname "$0")"

started=$(mktemp)
trap 'rm "$started"' EXIT

"${TERRAFORM:-terraform}" plan -detailed-exitcode -input=false

# Keep only what this clean plan wrote. The rest may be stale: the report of a
# check that was replaced on another machine, or of a data source that changed.
find "$VALIDATE_REPORT_DIR" -name 'validate_*' ! -newer "$started" -exec rm {} +
