rm orders.csv
until [ -e total.txt ]; do sleep 1; done
