# Reads dates such as 2024-02-29.

is_leap() {
  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]
}

days_in() { # YEAR MONTH
  case $2 in
    02) if is_leap "$1"; then echo 29; else echo 28; fi ;;
    04 | 06 | 09 | 11) echo 30 ;;
    *) echo 31 ;;
  esac
}

parse_date() {
  year=${1%%-*} rest=${1#*-}
  month=${rest%-*} day=${rest#*-}
  if [ "$day" -le "$(days_in "$year" "$month")" ]; then echo valid; else echo invalid; fi
}
