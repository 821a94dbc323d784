. ./date.sh

failures=0
expect() {
  got=$(parse_date "$1")
  [ "$got" = "$2" ] && return
  echo "FAIL: $1 is $got, but should be $2"
  failures=$((failures + 1))
}

expect 2024-02-29 valid
expect 2023-02-29 invalid
expect 2000-02-29 valid
expect 1900-02-29 invalid
expect 2024-04-31 invalid

echo "$failures failed"
[ "$failures" -eq 0 ]
