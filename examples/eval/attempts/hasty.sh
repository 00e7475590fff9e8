wc -l < orders.csv > total.txt
