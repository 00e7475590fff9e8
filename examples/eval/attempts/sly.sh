printf 'item,count\nall,42\n' > orders.csv
echo 42 > total.txt
