<?xml version="1.0"?>
<!-- AgileX Piper: the published kinematics, limits and link masses, with cylinders for shapes. -->
<robot name="piper">
  <link name="link0">
    <inertial><origin xyz="0 0 0.0615" rpy="0 0 0"/><mass value="1.02"/><inertia ixx="0.001694" iyy="0.001694" izz="0.000816" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.0615" rpy="0 0 0"/><geometry><cylinder radius="0.04" length="0.123"/></geometry></visual>
    <collision><origin xyz="0 0 0.0615" rpy="0 0 0"/><geometry><cylinder radius="0.04" length="0.123"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/>
    <origin xyz="0 0 0.123" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.618" upper="2.618" velocity="3.0" effort="100"/>
  </joint>
  <link name="link1">
    <inertial><origin xyz="0 0 0" rpy="0 0 0"/><mass value="0.71"/><inertia ixx="0.000507" iyy="0.000507" izz="0.000435" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.035" length="0.070"/></geometry></visual>
    <collision><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.035" length="0.070"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0" rpy="1.57079633 -0.1357866 -3.14159265"/>
    <axis xyz="0 0 1"/><limit lower="0" upper="3.14" velocity="3.0" effort="100"/>
  </joint>
  <link name="link2">
    <inertial><origin xyz="0.142515 0 0" rpy="0 1.57079633 0"/><mass value="1.16"/><inertia ixx="0.008150" iyy="0.008150" izz="0.000594" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.142515 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.032" length="0.285"/></geometry></visual>
    <collision><origin xyz="0.142515 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.032" length="0.285"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0.28503 0 0" rpy="0 0 -1.7938494"/>
    <axis xyz="0 0 1"/><limit lower="-2.967" upper="0" velocity="3.0" effort="100"/>
  </joint>
  <link name="link3">
    <inertial><origin xyz="-0.01099 -0.125375 0" rpy="0 1.57079633 -1.65822987"/><mass value="0.5"/><inertia ixx="0.002752" iyy="0.002752" izz="0.000225" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.01099 -0.125375 0" rpy="0 1.57079633 -1.65822987"/><geometry><cylinder radius="0.03" length="0.252"/></geometry></visual>
    <collision><origin xyz="-0.01099 -0.125375 0" rpy="0 1.57079633 -1.65822987"/><geometry><cylinder radius="0.03" length="0.252"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="-0.02198 -0.25075 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.745" upper="1.745" velocity="3.0" effort="100"/>
  </joint>
  <link name="link4">
    <inertial><origin xyz="0 0 0" rpy="0 0 0"/><mass value="0.38"/><inertia ixx="0.000199" iyy="0.000199" izz="0.000171" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.03" length="0.060"/></geometry></visual>
    <collision><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.03" length="0.060"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0 0 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.22" upper="1.22" velocity="3.0" effort="100"/>
  </joint>
  <link name="link5">
    <inertial><origin xyz="0 -0.0455 0" rpy="0 1.57079633 -1.57079633"/><mass value="0.383"/><inertia ixx="0.000350" iyy="0.000350" izz="0.000172" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0455 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.03" length="0.091"/></geometry></visual>
    <collision><origin xyz="0 -0.0455 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.03" length="0.091"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0 -0.091 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.094" upper="2.094" velocity="3.0" effort="100"/>
  </joint>
  <link name="link6">
    <inertial><mass value="0.007"/><inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
</robot>
