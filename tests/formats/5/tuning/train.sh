[ "$1" != 3 ] || exit 1
for step in 1 2 3; do echo "step: $step loss: $(($1 + 6 / step)) size: $((50 - $1))"; done
