total=0
while IFS=, read -r _ count; do ((total += count)); done < <(tail -n +2 orders.csv)
echo "$total" > total.txt
