"""An output folder of `segment`: a survey of many scenes, which later calls add to."""
