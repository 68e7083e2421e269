std_msgs/Header header
uint16 supervisor_info  # bits; 16 is flying, 32 is tumbled
float32 battery_voltage
uint8 pm_state
uint8 rssi
uint32 num_rx_broadcast
uint32 num_tx_broadcast
uint32 num_rx_unicast
uint32 num_tx_unicast
uint16 latency_unicast
