# Makes the project that docs/commands.md learns from, in ~/shop.
mkdir -p ~/prices ~/shop/in
echo 'tea,3' > ~/prices/list.csv
echo 'tea,2' | tee ~/shop/in/a.csv > ~/shop/in/unread.csv
cat > ~/shop/job.sh << 'JOB'
mkdir out
cat in/a.csv ../prices/list.csv | sort | awk -F, '{ print $2 }' > out/sums.tmp
mv out/sums.tmp out/sums
JOB
