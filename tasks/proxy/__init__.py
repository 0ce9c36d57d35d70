"""The proxy between an application and its model, which watches calls, plants text and plays scripts."""
