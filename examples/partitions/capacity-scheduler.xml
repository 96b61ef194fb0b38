<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>A,B,C</value>
  </property>
  <!-- The default partition. -->
  <property>
    <name>yarn.scheduler.capacity.root.A.capacity</name>
    <value>40</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.C.capacity</name>
    <value>30</value>
  </property>
  <!-- Who may ask for X and Y. A space means neither. -->
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels</name>
    <value>X,Y</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.accessible-node-labels</name>
    <value>Y</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.C.accessible-node-labels</name>
    <value> </value>
  </property>
  <!-- Partition X. -->
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels.X.capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels.X.capacity</name>
    <value>100</value>
  </property>
  <!-- Partition Y. -->
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels.Y.capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels.Y.capacity</name>
    <value>50</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.accessible-node-labels.Y.capacity</name>
    <value>50</value>
  </property>
  <!-- One user may take what B leaves idle. -->
  <property>
    <name>yarn.scheduler.capacity.root.A.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.C.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.5</value>
  </property>
</configuration>
