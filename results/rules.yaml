# A technique is a candidate if any of its lines holds.
format: 1
rules:
  LP:
  - fsr > 0.0521 and piz25 > 0.506
  - fsr > 0.0521 and budget > 100
  - fsr > 0.00177 and budget > 1000
  QP:
  - piz25 <= 0.460535 and fsr <= 0.0016
  - piz25 <= 0.460535 and fsr <= 0.827
  - piz25 > 0.460535 and rfbx <= 0.00034
  - piz25 > 0.460535 and piz25 <= 0.47454 and fsr <= 0.8443
  - piz25 > 0.460535 and piz25 <= 0.5001 and fsr > 0.8443 and fsr <= 0.885502 and rfbx > 0.07701
  FR:
  - fsr <= 0.00167
  - fsr > 0.7117 and piz25 > 0.507
  BO:
  - fsr > 0.174 and budget <= 100
