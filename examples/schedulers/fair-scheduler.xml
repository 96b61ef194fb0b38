<?xml version="1.0"?>
<allocations>
  <queue name="A"/>
  <queue name="B"/>
</allocations>
