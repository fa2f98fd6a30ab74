# When each technique is predicted to be among the best: Section 5.1 of Liefooghe and Malan (2023),
# with the brackets multiplied out. A technique is a candidate if any of its lines holds.
format: 1
rules:
  LP:
    - rfbx > 0.005 and budget > 1000 and budget <= 10000 and fsr > 0.015 and fsr <= 0.397
    - rfbx > 0.005 and budget > 1000 and budget <= 10000 and fsr > 0.397 and piz04 <= 0.070
    - rfbx > 0.005 and budget > 10000
  QP:
    - fvc > 0.790 and fvc <= 0.911 and rfbx <= 0.070 and budget > 1000
    - fvc <= 0.911 and rfbx > 0.070 and fsr <= 0.776 and budget > 10000 and piz25 <= 0.470
    - fvc > 0.911 and budget > 100 and rfbx <= 0.001
    - fvc > 0.911 and budget > 100 and budget <= 1000 and rfbx > 0.001 and rfbx <= 0.020
    - fvc > 0.911 and budget > 1000 and rfbx > 0.001
  FR:
    - piz25 <= 0.030 and fsr <= 0.018
  BO:
    - budget <= 100
    - budget > 100 and budget <= 1000 and piz04 <= 0.001 and fsr > 0.0001
    - budget > 100 and piz04 > 0.001 and rfbx > 0.001 and fsr > 0.130
    - budget > 100 and budget <= 1000 and piz04 > 0.001 and rfbx > 0.001 and fsr <= 0.130
