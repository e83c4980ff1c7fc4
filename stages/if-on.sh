# Usage: sh stages/if-on.sh BRANCH COMMAND... -- OUTPUT...
# DVC cannot skip a stage. A branch that is off has a word in place of its split's folder, and then
# this writes that word to each output instead of running the command.
split=out/$1/split
shift
[ -f "$split" ] || exec "$@"
while [ "$1" != -- ]; do shift; done
shift
for output; do
  mkdir -p "${output%/*}" && cat "$split" > "$output" || exit
done
