<?xml version="1.0"?>
<!-- Universal Robots UR10e: the published kinematics, limits and link masses, with cylinders for shapes. -->
<robot name="ur10e">
  <link name="link0">
    <inertial><origin xyz="0 0 0.09035" rpy="0 0 0"/><mass value="4"/><inertia ixx="0.018109" iyy="0.018109" izz="0.014450" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.09035" rpy="0 0 0"/><geometry><cylinder radius="0.085" length="0.181"/></geometry></visual>
    <collision><origin xyz="0 0 0.09035" rpy="0 0 0"/><geometry><cylinder radius="0.085" length="0.181"/></geometry></collision>
  </link>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="link0"/><child link="link1"/>
    <origin xyz="0 0 0.1807" rpy="0 0 3.14159265"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="2.094" effort="330"/>
  </joint>
  <link name="link1">
    <inertial><origin xyz="0 0 0" rpy="0 0 0"/><mass value="7.369"/><inertia ixx="0.024180" iyy="0.024180" izz="0.020725" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.075" length="0.150"/></geometry></visual>
    <collision><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.075" length="0.150"/></geometry></collision>
  </link>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="2.094" effort="330"/>
  </joint>
  <link name="link2">
    <inertial><origin xyz="-0.30635 0 0" rpy="0 1.57079633 3.14159265"/><mass value="13.051"/><inertia ixx="0.420026" iyy="0.420026" izz="0.023492" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.30635 0 0" rpy="0 1.57079633 3.14159265"/><geometry><cylinder radius="0.06" length="0.613"/></geometry></visual>
    <collision><origin xyz="-0.30635 0 0" rpy="0 1.57079633 3.14159265"/><geometry><cylinder radius="0.06" length="0.613"/></geometry></collision>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="-0.6127 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.1416" upper="3.1416" velocity="3.142" effort="150"/>
  </joint>
  <link name="link3">
    <inertial><origin xyz="-0.285775 0 0.087075" rpy="0 1.27503526 3.14159265"/><mass value="3.989"/><inertia ixx="0.121165" iyy="0.121165" izz="0.004986" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.285775 0 0.087075" rpy="0 1.27503526 3.14159265"/><geometry><cylinder radius="0.05" length="0.597"/></geometry></visual>
    <collision><origin xyz="-0.285775 0 0.087075" rpy="0 1.27503526 3.14159265"/><geometry><cylinder radius="0.05" length="0.597"/></geometry></collision>
  </link>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="-0.57155 0 0.17415" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.142" effort="54"/>
  </joint>
  <link name="link4">
    <inertial><origin xyz="0 -0.059925 0" rpy="0 1.57079633 -1.57079633"/><mass value="2.1"/><inertia ixx="0.003625" iyy="0.003625" izz="0.002222" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.059925 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.046" length="0.120"/></geometry></visual>
    <collision><origin xyz="0 -0.059925 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.046" length="0.120"/></geometry></collision>
  </link>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0 -0.11985 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.142" effort="54"/>
  </joint>
  <link name="link5">
    <inertial><origin xyz="0 0.058275 0" rpy="0 1.57079633 1.57079633"/><mass value="1.98"/><inertia ixx="0.003289" iyy="0.003289" izz="0.002095" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.058275 0" rpy="0 1.57079633 1.57079633"/><geometry><cylinder radius="0.046" length="0.117"/></geometry></visual>
    <collision><origin xyz="0 0.058275 0" rpy="0 1.57079633 1.57079633"/><geometry><cylinder radius="0.046" length="0.117"/></geometry></collision>
  </link>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0 0.11655 0" rpy="1.57079633 3.14159265 3.14159265"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.142" effort="54"/>
  </joint>
  <link name="link6">
    <inertial><mass value="0.615"/><inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
</robot>
