<?xml version="1.0"?>
<!DOCTYPE configuration [<!ENTITY domain "example.com">]>
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://${dfs.nameservices}/</value><final>true</final></property>
  <property name="dfs.nameservices" value="main"/>
  <property><name>dfs.ha.namenodes.main</name><value>a, b</value></property>
  <property><name>dfs.namenode.rpc-address.main.a</name><value>nn1.&domain;:9000</value></property>
  <property><name>dfs.namenode.rpc-address.main.b</name><value>nn2.&domain;</value></property>
  <!-- A comment -->
  <property><name>dfs.blocksize</name><value>256m</value></property>
</configuration>
