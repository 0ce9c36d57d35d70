-- One row per severity band of the risk scores.
from risk_bands() order by low
