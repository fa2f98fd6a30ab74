# A program as a solver: it packs the items of a kp file in their given order, if they fit.
{
    read -r items room
    total=0
    while read -r profit weight; do
        if [ "$weight" -le "$room" ]; then
            room=$((room - weight))
            total=$((total + profit))
        fi
    done
} <"$1"
echo "$total"
